UNWIND $categories AS category
MATCH (o:Object {scene: $scene, category: category})
WHERE o.x IS NULL
RETURN properties(o) AS thing ORDER BY o.id
