"""The methods of `Lab`, by topic. Only `filmroom.Lab` itself is public.

A command uses few of the parts, and some take a second to import, so each is imported when used.
"""
