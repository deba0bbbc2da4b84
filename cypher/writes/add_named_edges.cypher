// Predicates outside the vocabulary share one type.
UNWIND $batch.rows AS row
MATCH (a:SceneMem {scene: $scene, id: row.subject})
MATCH (b:SceneMem {scene: $scene, id: row.object})
CREATE (a)-[:RELATED_TO {family: row.family, name: row.name, confidence: row.confidence}]->(b)
