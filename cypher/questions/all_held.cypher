MATCH (o:Held {scene: $scene})
RETURN properties(o) AS thing
