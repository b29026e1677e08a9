package stackprint.internal.diagnosis.rule;

/** Judges what the user set. Where all nodes have its fault, no other choice of nodes will help. */
public interface SettingRule extends NodeRule {}
