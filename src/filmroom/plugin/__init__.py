"""What a game plug-in must and may provide, and how filmroom finds one."""
