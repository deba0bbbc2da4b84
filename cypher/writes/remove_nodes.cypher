UNWIND $batch.rows AS id
MATCH (n:SceneMem {scene: $scene, id: id})
DETACH DELETE n
