// Naming `id` lets Neo4j use the (scene, id) index.
MATCH (n:SceneMem {scene: $scene})
WHERE n.id IS NOT NULL
RETURN labels(n) AS labels, properties(n) AS properties
