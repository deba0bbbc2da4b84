UNWIND $categories AS category
MATCH (o:Held {scene: $scene, category: category})
RETURN properties(o) AS thing
