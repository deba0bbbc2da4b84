UNWIND $batch.rows AS row
MERGE (r:SceneMemRecord {scene: $scene, key: row.key})
SET r.data = row.data
