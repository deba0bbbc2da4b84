// Naming `id` lets Neo4j use the (scene, id) index.
MATCH (n:SceneMem {scene: $scene})
WHERE n.id IS NOT NULL AND ($events OR NOT n:Event)
RETURN labels(n) AS labels, properties(n) AS properties
