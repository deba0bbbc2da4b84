UNWIND $categories AS category
MATCH (o:Gone {scene: $scene, category: category})
RETURN properties(o) AS thing
