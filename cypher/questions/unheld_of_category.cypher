UNWIND $categories AS category
MATCH (o:Object {scene: $scene, category: category})
WHERE NOT (o)-[:STANDING_ON|SITTING_ON|LYING_ON|SUPPORTED_BY|INSIDE|HANGING_ON|FIXED_ON|PASTED_ON|EMBEDDED_ON|ATTACHED_ON|PART_OF]->()
RETURN properties(o) AS thing
