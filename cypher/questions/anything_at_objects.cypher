UNWIND $places AS id
MATCH (p:Object {scene: $scene, id: id})
MATCH path = (p)<-[:STANDING_ON|SITTING_ON|LYING_ON|SUPPORTED_BY|INSIDE|HANGING_ON|FIXED_ON|PASTED_ON|EMBEDDED_ON|ATTACHED_ON|PART_OF*1..4]-(o:Object)
RETURN properties(o) AS thing, id AS place,
       reverse([r IN relationships(path) | r.family]) AS families, reverse([n IN nodes(path) | n.category]) AS chain
