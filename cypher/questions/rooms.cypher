MATCH (room:Room {scene: $scene})
RETURN room.category AS room ORDER BY room
