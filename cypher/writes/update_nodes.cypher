UNWIND $batch.rows AS row
MATCH (n:SceneMem {scene: $scene, id: row.id})
SET n += row.properties
