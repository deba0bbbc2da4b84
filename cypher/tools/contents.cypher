MATCH (o:Object {scene: $scene})-[r]->(place:SceneMem)
WHERE r.family IN ['on', 'inside', 'hangs']
WITH place.id AS id, place.category AS place, r.family AS family, collect(o.category) AS things
RETURN id, place, family, things ORDER BY size(things) DESC, id, family
