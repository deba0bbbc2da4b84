UNWIND $rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (a)-[r:$($type)]->(b)
WHERE b.id = row.room
DELETE r
