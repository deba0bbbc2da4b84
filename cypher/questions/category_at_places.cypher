UNWIND $categories AS category
MATCH (o:Object {scene: $scene, category: category})
MATCH path = (o)-[:STANDING_ON|SITTING_ON|LYING_ON|SUPPORTED_BY|INSIDE|HANGING_ON|FIXED_ON|PASTED_ON|EMBEDDED_ON|ATTACHED_ON|PART_OF*1..4]->(place)
WHERE place.id IN $places
RETURN properties(o) AS thing, place.id AS place,
       [r IN relationships(path) | r.family] AS families, [n IN nodes(path) | n.category] AS chain
