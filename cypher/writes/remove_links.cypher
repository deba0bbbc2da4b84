UNWIND $batch.rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (a)-[r]->(b)
WHERE type(r) = row.type AND b.id = row.room
DELETE r
