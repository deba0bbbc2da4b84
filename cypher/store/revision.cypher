MATCH (s:SceneMemScene {name: $scene})
RETURN s.revision AS revision
