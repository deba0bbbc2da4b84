// Where are the things of one $category?
MATCH (o:Object {scene: $scene, category: $category})
RETURN o.id AS id, o.x AS x, o.y AS y, o.z AS z ORDER BY id
