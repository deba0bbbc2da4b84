MATCH (o:Object {scene: $scene})-[r {family: 'on'}]->(:Object {category: 'dining table'})
RETURN o.category AS object, type(r) AS relation, o.x AS x, o.y AS y, o.z AS z
ORDER BY object, x
