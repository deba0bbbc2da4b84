// An edge with no `family` is a user's.
UNWIND $rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (b:SceneMem {scene: $scene, id: row.object})
MATCH (a)-[r]->(b)
WHERE type(r) = row.type AND r.family IS NOT NULL
SET r.confidence = row.confidence
