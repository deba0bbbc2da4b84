MATCH (o:Object {scene: $scene})
RETURN properties(o) AS thing ORDER BY o.id
