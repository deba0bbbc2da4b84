UNWIND $rows AS row
CREATE (n:SceneMem:$($label))
SET n = row
