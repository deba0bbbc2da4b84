// An edge that runs back along another (the table has the mug on top) adds nothing, and is left out.
UNWIND $ids AS id
MATCH (n:SceneMem {scene: $scene, id: id})
MATCH (n)-[r]-(other:SceneMem)
WHERE r.family IS NOT NULL AND r.family <> 'holds'
WITH n, r, startNode(r) AS a, endNode(r) AS b
WHERE a.id = n.id OR NOT r.family IN ['near', 'connected', 'above', 'below']
RETURN DISTINCT a.id AS subject_id, a.category AS subject, toLower(type(r)) AS predicate,
       b.id AS object_id, b.category AS object
