MATCH (o:Object {scene: $scene})
RETURN properties(o) AS thing
