MATCH (a:SceneMem {scene: $scene})-[r]->(b:SceneMem)
WHERE a.id IS NOT NULL AND b.scene = $scene
RETURN a.id AS subject, type(r) AS type, b.id AS object, properties(r) AS properties
