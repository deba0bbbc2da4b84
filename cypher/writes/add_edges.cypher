UNWIND $batch.rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (b:SceneMem {scene: $scene, id: row.object})
CREATE (a)-[:$(row.type) {family: row.family, confidence: row.confidence}]->(b)
