// An edge with no `family` is a user's. With no key on b, no plan can start from a floor and all on it.
UNWIND $batch.rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (a)-[r]->(b)
WHERE type(r) = row.type AND b.id = row.object AND r.family IS NOT NULL
SET r.confidence = row.confidence
