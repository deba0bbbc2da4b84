MATCH (n:$($label))
WHERE NOT n:SceneMem
RETURN n
