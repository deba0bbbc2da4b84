"""Deciding where to look: the loop, the planner and its baselines, and "where next?"."""

from scenemem.exploration.loop import Exploration, explore
from scenemem.exploration.policies import Policy, make_policy
from scenemem.exploration.settings import PlannerSettings
from scenemem.exploration.where import NextView, next_view

__all__ = ["Exploration", "NextView", "PlannerSettings", "Policy", "explore", "make_policy", "next_view"]
