UNWIND $ids AS id
MATCH (o:Object {scene: $scene, id: id})
MATCH path = (o)-[:STANDING_ON|SITTING_ON|LYING_ON|SUPPORTED_BY|INSIDE|HANGING_ON|FIXED_ON|PASTED_ON|EMBEDDED_ON|ATTACHED_ON|PART_OF*1..4]->(holder)
WHERE holder:Object OR holder:Structure
RETURN id, properties(holder) AS thing, length(path) AS steps,
       [r IN relationships(path) | r.family] AS families, [n IN nodes(path) | n.category] AS chain
ORDER BY id, steps, thing.id
