UNWIND $categories AS category
MATCH (o:Structure {scene: $scene, category: category})
RETURN properties(o) AS thing
