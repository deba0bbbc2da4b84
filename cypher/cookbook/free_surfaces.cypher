// Which of these $categories have nothing on them?
MATCH (o:Object {scene: $scene})
WHERE o.category IN $categories AND NOT EXISTS { MATCH (o)<-[{family: 'on'}]-(:Object) }
RETURN o.category AS category, o.id AS id ORDER BY id
