MATCH (s:SceneMemScene {name: $scene})
RETURN properties(s) AS scene
