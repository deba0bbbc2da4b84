MATCH (k:Keyframe {scene: $scene})
RETURN k.pose AS pose ORDER BY k.timestamp, k.id
