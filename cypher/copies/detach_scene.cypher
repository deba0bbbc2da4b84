MATCH (s:SceneMemScene {name: $scene})
OPTIONAL MATCH (s)-[r]-()
DELETE r
RETURN DISTINCT elementId(s) AS element
