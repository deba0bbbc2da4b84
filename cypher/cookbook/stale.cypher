// What has not been seen since the time $since?
MATCH (o:Object {scene: $scene}) WHERE o.last_seen < $since
RETURN o.category AS category, o.last_seen AS last_seen ORDER BY last_seen, category
