// What is directly on a $place?
MATCH (o:Object {scene: $scene})-[r {family: 'on'}]->(:Object {category: $place})
RETURN o.category AS category, type(r) AS relation ORDER BY category
