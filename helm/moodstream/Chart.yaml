apiVersion: v2
name: moodstream
description: Sentiment, valence and emotion scores for streams of tweets, Kafka to Kafka
type: application
version: 0.2.0
appVersion: 0.2.0
