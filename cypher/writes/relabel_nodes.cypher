UNWIND $rows AS id
MATCH (n:SceneMem {scene: $scene, id: id})
REMOVE n:$($previous)
SET n:$($label)
