<?xml version="1.0"?>
<net name="Model3" version="11">
	<layers>
		<layer id="0" name="Parameter_361" type="Parameter" version="opset1">
			<data shape="?" element_type="i32" />
			<output>
				<port id="0" precision="I32" names="begins">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="1" name="Parameter_362" type="Parameter" version="opset1">
			<data shape="?" element_type="i32" />
			<output>
				<port id="0" precision="I32" names="ends">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="2" name="Parameter_363" type="Parameter" version="opset1">
			<data shape="?" element_type="u8" />
			<output>
				<port id="0" precision="U8" names="bytes">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="3" name="Constant_7" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="0" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="4" name="ShapeOf_3" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="5" name="Constant_4" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="0" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="6" name="Constant_5" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="0" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="7" name="Gather_6" type="Gather" version="opset8">
			<data batch_dims="0" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="I64" />
			</output>
		</layer>
		<layer id="8" name="Constant_8" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="8" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="9" name="Range_9" type="Range" version="opset4">
			<data output_type="i32" />
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="10" name="Constant_10" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="8" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="11" name="Constant_11" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="8" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="12" name="Add_12" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="I64" />
			</input>
			<output>
				<port id="2" precision="I64" />
			</output>
		</layer>
		<layer id="13" name="Constant_13" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="8" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="14" name="Range_14" type="Range" version="opset4">
			<data output_type="i32" />
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="15" name="Constant_78" type="Const" version="opset1">
			<data element_type="u8" shape="7" offset="16" size="7" />
			<output>
				<port id="0" precision="U8">
					<dim>7</dim>
				</port>
			</output>
		</layer>
		<layer id="16" name="SpecialTokensSplit_79" type="SpecialTokensSplit" version="extension">
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="U8">
					<dim>7</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="10" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="11" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="17" name="Constant_81" type="Const" version="opset1">
			<data element_type="u8" shape="74" offset="23" size="74" />
			<output>
				<port id="0" precision="U8">
					<dim>74</dim>
				</port>
			</output>
		</layer>
		<layer id="18" name="RegexSplit_82" type="RegexSplit" version="extension">
			<data behaviour="isolate" invert="false" max_splits="-1" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="6" precision="U8">
					<dim>74</dim>
				</port>
			</input>
			<output>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="10" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="11" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="12" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="19" name="Constant_84" type="Const" version="opset1">
			<data element_type="i32" shape="257" offset="97" size="1028" />
			<output>
				<port id="0" precision="I32">
					<dim>257</dim>
				</port>
			</output>
		</layer>
		<layer id="20" name="Constant_86" type="Const" version="opset1">
			<data element_type="i32" shape="257" offset="1125" size="1028" />
			<output>
				<port id="0" precision="I32">
					<dim>257</dim>
				</port>
			</output>
		</layer>
		<layer id="21" name="Constant_88" type="Const" version="opset1">
			<data element_type="u8" shape="259" offset="2153" size="259" />
			<output>
				<port id="0" precision="U8">
					<dim>259</dim>
				</port>
			</output>
		</layer>
		<layer id="22" name="Constant_96" type="Const" version="opset1">
			<data element_type="i32" shape="0" offset="2412" size="0" />
			<output>
				<port id="0" precision="I32">
					<dim>0</dim>
				</port>
			</output>
		</layer>
		<layer id="23" name="Constant_98" type="Const" version="opset1">
			<data element_type="i32" shape="0" offset="2412" size="0" />
			<output>
				<port id="0" precision="I32">
					<dim>0</dim>
				</port>
			</output>
		</layer>
		<layer id="24" name="Constant_100" type="Const" version="opset1">
			<data element_type="u8" shape="0" offset="2412" size="0" />
			<output>
				<port id="0" precision="U8">
					<dim>0</dim>
				</port>
			</output>
		</layer>
		<layer id="25" name="Constant_90" type="Const" version="opset1">
			<data element_type="i32" shape="1" offset="2412" size="4" />
			<output>
				<port id="0" precision="I32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="26" name="Constant_92" type="Const" version="opset1">
			<data element_type="i32" shape="1" offset="2416" size="4" />
			<output>
				<port id="0" precision="I32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="27" name="Constant_94" type="Const" version="opset1">
			<data element_type="u8" shape="3" offset="2420" size="3" />
			<output>
				<port id="0" precision="U8">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="28" name="Constant_101" type="Const" version="opset1">
			<data element_type="i32" shape="1" offset="2412" size="4" />
			<output>
				<port id="0" precision="I32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="29" name="BPETokenizer_102" type="BPETokenizer" version="extension">
			<data unk_token="" fuse_unk="false" suffix_indicator="" end_suffix="" byte_fallback="false" cache_capacity="20000" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="I32">
					<dim>257</dim>
				</port>
				<port id="6" precision="I32">
					<dim>257</dim>
				</port>
				<port id="7" precision="U8">
					<dim>259</dim>
				</port>
				<port id="8" precision="I32">
					<dim>0</dim>
				</port>
				<port id="9" precision="I32">
					<dim>0</dim>
				</port>
				<port id="10" precision="U8">
					<dim>0</dim>
				</port>
				<port id="11" precision="I32">
					<dim>1</dim>
				</port>
				<port id="12" precision="I32">
					<dim>1</dim>
				</port>
				<port id="13" precision="U8">
					<dim>3</dim>
				</port>
				<port id="14" precision="I32">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="15" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="16" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="17" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="30" name="Constant_103" type="Const" version="opset1">
			<data element_type="boolean" shape="" offset="2423" size="1" />
			<output>
				<port id="0" precision="BOOL" />
			</output>
		</layer>
		<layer id="31" name="Constant_106" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="2424" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="32" name="Constant_107" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="2428" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="33" name="Select_108" type="Select" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="BOOL" />
				<port id="1" precision="I32" />
				<port id="2" precision="I32" />
			</input>
			<output>
				<port id="3" precision="I32" />
			</output>
		</layer>
		<layer id="34" name="Constant_110" type="Const" version="opset1">
			<data element_type="u8" shape="5" offset="2432" size="5" />
			<output>
				<port id="0" precision="U8">
					<dim>5</dim>
				</port>
			</output>
		</layer>
		<layer id="35" name="Constant_112" type="Const" version="opset1">
			<data element_type="u8" shape="13" offset="2437" size="13" />
			<output>
				<port id="0" precision="U8">
					<dim>13</dim>
				</port>
			</output>
		</layer>
		<layer id="36" name="Truncate_113" type="Truncate" version="extension">
			<data m_num_inputs="1" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32" />
				<port id="4" precision="U8">
					<dim>5</dim>
				</port>
				<port id="5" precision="U8">
					<dim>13</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="37" name="Constant_114" type="Const" version="opset1">
			<data element_type="i32" shape="1" offset="2412" size="4" />
			<output>
				<port id="0" precision="I32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="38" name="CombineSegments_115" type="CombineSegments" version="extension">
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="4" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="5" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="39" name="Subtract_116" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="40" name="Constant_117" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="2412" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="41" name="ReduceMax_118" type="ReduceMax" version="opset1">
			<data keep_dims="false" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32" />
			</input>
			<output>
				<port id="2" precision="I32" />
			</output>
		</layer>
		<layer id="42" name="Constant_119" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="2412" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="43" name="RaggedToDense_120" type="RaggedToDense" version="extension">
			<data pad_right="true" m_pad_max_length="false" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32" />
				<port id="4" precision="I32" />
			</input>
			<output>
				<port id="5" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
				<port id="6" precision="BOOL">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="44" name="Convert_121" type="Convert" version="opset1">
			<data destination_type="i32" />
			<input>
				<port id="0" precision="BOOL">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="45" name="Convert_121.0" type="Convert" version="opset1">
			<data destination_type="i64" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="attention_mask">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="46" name="RaggedToDense_120.0" type="Convert" version="opset1">
			<data destination_type="i64" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="input_ids">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="47" name="Result_124" type="Result" version="opset1" output_names="input_ids">
			<input>
				<port id="0" precision="I64">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
		</layer>
		<layer id="48" name="Result_126" type="Result" version="opset1" output_names="attention_mask">
			<input>
				<port id="0" precision="I64">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
		</layer>
	</layers>
	<edges>
		<edge from-layer="0" from-port="0" to-layer="4" to-port="0" />
		<edge from-layer="0" from-port="0" to-layer="16" to-port="2" />
		<edge from-layer="1" from-port="0" to-layer="16" to-port="3" />
		<edge from-layer="2" from-port="0" to-layer="16" to-port="4" />
		<edge from-layer="3" from-port="0" to-layer="9" to-port="0" />
		<edge from-layer="4" from-port="1" to-layer="7" to-port="0" />
		<edge from-layer="5" from-port="0" to-layer="7" to-port="1" />
		<edge from-layer="6" from-port="0" to-layer="7" to-port="2" />
		<edge from-layer="7" from-port="3" to-layer="12" to-port="0" />
		<edge from-layer="7" from-port="3" to-layer="9" to-port="1" />
		<edge from-layer="8" from-port="0" to-layer="9" to-port="2" />
		<edge from-layer="9" from-port="3" to-layer="16" to-port="0" />
		<edge from-layer="10" from-port="0" to-layer="14" to-port="0" />
		<edge from-layer="11" from-port="0" to-layer="12" to-port="1" />
		<edge from-layer="12" from-port="2" to-layer="14" to-port="1" />
		<edge from-layer="13" from-port="0" to-layer="14" to-port="2" />
		<edge from-layer="14" from-port="3" to-layer="16" to-port="1" />
		<edge from-layer="15" from-port="0" to-layer="16" to-port="5" />
		<edge from-layer="16" from-port="8" to-layer="18" to-port="2" />
		<edge from-layer="16" from-port="11" to-layer="18" to-port="5" />
		<edge from-layer="16" from-port="10" to-layer="18" to-port="4" />
		<edge from-layer="16" from-port="9" to-layer="18" to-port="3" />
		<edge from-layer="16" from-port="7" to-layer="18" to-port="1" />
		<edge from-layer="16" from-port="6" to-layer="18" to-port="0" />
		<edge from-layer="17" from-port="0" to-layer="18" to-port="6" />
		<edge from-layer="18" from-port="7" to-layer="29" to-port="0" />
		<edge from-layer="18" from-port="8" to-layer="29" to-port="1" />
		<edge from-layer="18" from-port="9" to-layer="29" to-port="2" />
		<edge from-layer="18" from-port="10" to-layer="29" to-port="3" />
		<edge from-layer="18" from-port="11" to-layer="29" to-port="4" />
		<edge from-layer="19" from-port="0" to-layer="29" to-port="5" />
		<edge from-layer="20" from-port="0" to-layer="29" to-port="6" />
		<edge from-layer="21" from-port="0" to-layer="29" to-port="7" />
		<edge from-layer="22" from-port="0" to-layer="29" to-port="8" />
		<edge from-layer="23" from-port="0" to-layer="29" to-port="9" />
		<edge from-layer="24" from-port="0" to-layer="29" to-port="10" />
		<edge from-layer="25" from-port="0" to-layer="29" to-port="11" />
		<edge from-layer="26" from-port="0" to-layer="29" to-port="12" />
		<edge from-layer="27" from-port="0" to-layer="29" to-port="13" />
		<edge from-layer="28" from-port="0" to-layer="29" to-port="14" />
		<edge from-layer="29" from-port="15" to-layer="36" to-port="0" />
		<edge from-layer="29" from-port="16" to-layer="36" to-port="1" />
		<edge from-layer="29" from-port="17" to-layer="36" to-port="2" />
		<edge from-layer="30" from-port="0" to-layer="33" to-port="0" />
		<edge from-layer="31" from-port="0" to-layer="33" to-port="1" />
		<edge from-layer="32" from-port="0" to-layer="33" to-port="2" />
		<edge from-layer="33" from-port="3" to-layer="36" to-port="3" />
		<edge from-layer="34" from-port="0" to-layer="36" to-port="4" />
		<edge from-layer="35" from-port="0" to-layer="36" to-port="5" />
		<edge from-layer="36" from-port="8" to-layer="38" to-port="2" />
		<edge from-layer="36" from-port="7" to-layer="38" to-port="1" />
		<edge from-layer="36" from-port="6" to-layer="38" to-port="0" />
		<edge from-layer="37" from-port="0" to-layer="38" to-port="3" />
		<edge from-layer="38" from-port="5" to-layer="39" to-port="0" />
		<edge from-layer="38" from-port="4" to-layer="39" to-port="1" />
		<edge from-layer="38" from-port="4" to-layer="43" to-port="0" />
		<edge from-layer="38" from-port="5" to-layer="43" to-port="1" />
		<edge from-layer="38" from-port="6" to-layer="43" to-port="2" />
		<edge from-layer="39" from-port="2" to-layer="41" to-port="0" />
		<edge from-layer="40" from-port="0" to-layer="41" to-port="1" />
		<edge from-layer="41" from-port="2" to-layer="43" to-port="3" />
		<edge from-layer="42" from-port="0" to-layer="43" to-port="4" />
		<edge from-layer="43" from-port="6" to-layer="44" to-port="0" />
		<edge from-layer="43" from-port="5" to-layer="46" to-port="0" />
		<edge from-layer="44" from-port="1" to-layer="45" to-port="0" />
		<edge from-layer="45" from-port="1" to-layer="48" to-port="0" />
		<edge from-layer="46" from-port="1" to-layer="47" to-port="0" />
	</edges>
	<rt_info>
		<info name="OpenVINO Runtime" value="2026.4.1-22982-e213a147257-releases/2026/4" />
	</rt_info>
</net>
