UNWIND $batch.rows AS row
CREATE (n:SceneMem:$(row.label))
SET n = row.properties
