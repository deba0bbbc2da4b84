UNWIND $batch.rows AS row
MATCH (n:SceneMem {scene: $scene, id: row.id})
REMOVE n:$(row.previous)
SET n:$(row.label)
