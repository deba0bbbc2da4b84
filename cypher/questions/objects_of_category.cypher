UNWIND $categories AS category
MATCH (o:Object {scene: $scene, category: category})
RETURN properties(o) AS thing
