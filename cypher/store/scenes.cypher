MATCH (s:SceneMemScene)
RETURN s.name AS name
