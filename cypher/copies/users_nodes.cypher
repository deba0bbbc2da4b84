MATCH (n)
WHERE none(label IN labels(n) WHERE label STARTS WITH 'SceneMem')
RETURN n
