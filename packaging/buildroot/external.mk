include $(sort $(wildcard $(BR2_EXTERNAL_RLX_PATH)/package/*/*.mk))
