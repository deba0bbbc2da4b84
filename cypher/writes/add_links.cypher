UNWIND $batch.rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (b:SceneMem {scene: $scene, id: row.room})
CREATE (a)-[:$(row.type)]->(b)
