MATCH (n:SceneMemDelta {scene: $scene})
WHERE n.revision IS NOT NULL
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS deleted
