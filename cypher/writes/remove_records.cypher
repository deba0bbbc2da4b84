UNWIND $batch.rows AS key
MATCH (r:SceneMemRecord {scene: $scene, key: key})
DELETE r
