from json import load

safe_load = full_load = load
