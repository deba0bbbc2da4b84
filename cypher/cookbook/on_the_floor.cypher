// What stands on the floor?
MATCH (o:Object {scene: $scene})-[{family: 'on'}]->(:Structure {category: 'floor'})
RETURN o.category AS category ORDER BY category
